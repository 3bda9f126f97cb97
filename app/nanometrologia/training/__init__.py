"""The networks in torch, their trainers and the model pack that they make. Needs the `train` extra."""
