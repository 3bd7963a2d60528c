package blame

import "bytes"

// Kubernetes computes with quantities exactly, so parsing 1e-999999999, comparing 1e999999999 or printing
// a million digits takes minutes. These bounds are far beyond any amount.
const (
	maxDigits         = 64
	maxExponentDigits = 2
	outOfRange        = "must be a quantity of at most 64 digits, with an exponent between -99 and 99"
)

// MayBeCostly reports whether any quoted part of a text would, as a quantity, be beyond those bounds.
// It is far quicker than decoding, which is not safe on such a text.
func MayBeCostly(text []byte) bool {
	for part := range bytes.SplitSeq(text, []byte(`"`)) {
		part = bytes.TrimSpace(part)
		digits := 0
		for digits < len(part) && isNumeral(part[digits]) {
			digits++
		}
		if digits > maxDigits {
			return true
		}
		if digits < len(part) && (part[digits] == 'e' || part[digits] == 'E') {
			exponent := bytes.TrimLeft(part[digits+1:], "+-0")
			if len(exponent) > maxExponentDigits && len(bytes.TrimLeft(exponent, "0123456789")) == 0 {
				return true
			}
		}
	}
	return false
}

func isNumeral(c byte) bool { return (c >= '0' && c <= '9') || c == '.' || c == '+' || c == '-' }
