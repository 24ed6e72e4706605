"""The untrusted side: runs student code and reports plain data. No answer ever comes here."""
