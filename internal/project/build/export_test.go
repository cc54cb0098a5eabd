package build

var Trim = trim
