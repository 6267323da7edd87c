// Package word computes on values of up to 64 bits, each bit of which is defined or poison.
// The meanings of opcodes are written with it.
package word
