"""The one error that users are meant to see."""


class InputError(ValueError):
    """Bad input or settings. The message is one line that names the cause and the mend.

    It never holds note text or a patient id.
    """
