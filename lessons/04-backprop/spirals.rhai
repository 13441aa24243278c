// fit(points, side): points is [300, 2], and side is [300], each 0 or 1.
// It gives a function from [n, 2] points to n numbers: over 0.5 for side 1.
// To use your `descend` or `starting_weights`, copy it into this file.
