// fit(pictures): pictures.x is [1500, 1, 16, 16], and pictures.y the classes.
// It gives a trained model, from such pictures to ten scores each.
// To use a function from an earlier exercise, copy it into this file.
