# SPDX-License-Identifier: LGPL-2.1-or-later
"""The exceptions."""


class HandleReleased(LookupError):
    """A handle was read after its release."""

    __module__ = "objarena.ray"


class EndOfStream(EOFError):
    """A queue has ended and is empty. Unpickling an item can raise a plain EOFError too."""


class NodeLost(ConnectionError):
    """The node that has an object or a queue does not answer."""

    __module__ = "objarena.ray"
