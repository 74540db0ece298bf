"""What is tuned for a device. Nothing outside this folder and the engine knows the back end."""
