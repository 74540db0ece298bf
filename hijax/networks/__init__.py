"""What a network is: the built-in multilayer perceptron, and the adapter for any other."""
