"""What advisors are shown: the change, the copy of the code, and the prompt around them."""
