// Command depth says whether a sounding of 100 fathoms lies on the continental shelf.
package main

import "example.org/harbour/fathom"

func label(fathoms int) string {
	if fathom.Metres(fathoms) > 200 {
		return "off the shelf"
	}
	return "on the shelf"
}

func main() {
	println(label(100))
}
