# SPDX-License-Identifier: LGPL-2.1-or-later
"""
The adapter for Ray, which runs inside the program. ../start.py loads it.

A signal handler or another thread may raise an exception between any two of its lines, and that
cannot be told from a fault of its own. So it swallows none: it checks before it acts, and leaves
whatever can fail to `calls`, which raises nothing. For the same reason as it has its own built-in
names, it takes what it calls from a module once, when it is loaded.
"""
