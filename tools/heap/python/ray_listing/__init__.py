# SPDX-License-Identifier: LGPL-2.1-or-later
"""
A process beside each Ray driver, which lists the node's objects and publishes them by site.

It is not a thread of the driver's, where its imports, allocations and calls would be the program's.
"""
