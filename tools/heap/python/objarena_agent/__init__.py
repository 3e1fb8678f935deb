# SPDX-License-Identifier: LGPL-2.1-or-later
"""The adapter for Ray of `arenactl run`. start.py loads these modules without running this file."""
