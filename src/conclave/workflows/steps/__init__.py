"""Steps that a review or a decision may take."""
