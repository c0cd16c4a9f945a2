"""Put a prompt to one model and get its reply. Nothing here knows what a review is."""
