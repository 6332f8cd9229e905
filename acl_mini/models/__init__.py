"""Real models: reading `.tflite` files, running them as each runtime does, comparing."""
