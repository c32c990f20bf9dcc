"""Gap filling and the water balance."""
