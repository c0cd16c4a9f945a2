"""What surrounds every workflow: its project, its panel, its record and its signals."""
