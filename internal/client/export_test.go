package client

// MarkTogether is the two-pass count, which Count chooses only on a machine with many cores.
var MarkTogether = (*Table).markTogether
