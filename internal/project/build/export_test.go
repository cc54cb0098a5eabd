package build

var Trim = trim

// Resolve and Make build with no instruments.
var Resolve, Make = Instruments{}.Resolve, Instruments{}.Make
