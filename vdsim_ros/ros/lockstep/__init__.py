"""How commands are received, and how lockstep waits for them."""
