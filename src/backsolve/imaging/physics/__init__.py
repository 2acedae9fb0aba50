"""Forward models: a response and its Jacobian on a grid."""
