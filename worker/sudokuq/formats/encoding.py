"""How the readers notice, and report, a file that is not UTF-8."""

REPLACEMENT_CHARACTER = "\ufffd"  # Decoding puts this in place of bytes that are not UTF-8.
NOT_UTF8 = 'this is not UTF-8 text: save it as UTF-8 (in Excel, "CSV UTF-8")'
