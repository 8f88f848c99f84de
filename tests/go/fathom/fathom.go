// Package fathom converts an old unit of depth.
package fathom

// Metres gives the length of so many fathoms.
func Metres(fathoms int) float64 {
	return float64(fathoms) * 1.8288
}
