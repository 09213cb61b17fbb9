"""What the exchanges with other languages, IRDL and ODS, have in common."""
