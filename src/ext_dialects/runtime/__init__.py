"""What every part needs of contexts, callbacks and the stock classes."""
