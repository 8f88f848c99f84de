package main

import "testing"

func TestTheShelfEndsAt200Metres(t *testing.T) {
	if label(109) == label(110) {
		t.Fatal("109 fathoms are on the shelf, and 110 are not")
	}
}
