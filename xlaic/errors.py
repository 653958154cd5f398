"""Failures that are the input's or the call's fault. Their text is meant for the user."""


class XlaicError(Exception):
    """The command line prints the message and exits with status 2."""


class UnreadableFile(XlaicError):
    """The message gives the cause; whoever reports it names the file."""


class RulesError(XlaicError):
    """A rules file is wrong; the message gives the place."""
