"""The run record and the values that the other packages hand to each other."""
