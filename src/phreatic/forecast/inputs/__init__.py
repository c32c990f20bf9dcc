"""What the models see: weekly heads, neighbours and weather, each as it was known at the time."""
