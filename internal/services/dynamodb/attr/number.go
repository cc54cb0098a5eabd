package attr

import (
	"cmp"
	"errors"
	"math/big"
	"strconv"
	"strings"
)

// A number has up to 38 digits, and its magnitude is from 1E-130 to just under 1E+126.
const (
	maxDigits   = 38
	minExponent = -130
	maxExponent = 125
)

// Number returns a value of type N, or one that fails [Value.Check]. Its text is
// in the form that DynamoDB returns, with no exponent and no needless zero, so
// equal numbers have equal texts.
func Number(text string) Value {
	negative, digits, point, ok := splitNumber(text)
	switch {
	case !ok:
		return invalidValue("The parameter cannot be converted to a numeric value: " + text)
	case digits == "":
		return Int(0)
	case len(digits) > maxDigits:
		return invalidValue("Attempting to store more than 38 significant digits in a Number")
	case point-1 > maxExponent:
		return invalidValue("Number overflow. Attempting to store a number with magnitude larger than supported range")
	case point-1 < minExponent:
		return invalidValue("Number underflow. Attempting to store a number with magnitude smaller than supported range")
	case point <= 0:
		text = "0." + strings.Repeat("0", int(-point)) + digits
	case int(point) < len(digits):
		text = digits[:point] + "." + digits[point:]
	default:
		text = digits + strings.Repeat("0", int(point)-len(digits))
	}
	if negative {
		text = "-" + text
	}
	return Value{typ: N, text: text}
}

// splitNumber returns a number's significant digits, and how many places after
// their start the decimal point comes.
func splitNumber(text string) (negative bool, digits string, point int64, ok bool) {
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		var err error // an exponent out of range becomes the nearest in range, which is still too far
		point, err = strconv.ParseInt(text[i+1:], 10, 32)
		if errors.Is(err, strconv.ErrSyntax) {
			return false, "", 0, false
		}
		text = text[:i]
	}
	if text, negative = strings.CutPrefix(text, "-"); !negative {
		text = strings.TrimPrefix(text, "+")
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	if all == "" || strings.ContainsFunc(all, func(r rune) bool { return r < '0' || r > '9' }) {
		return false, "", 0, false
	}
	digits = strings.TrimLeft(all, "0")
	return negative, strings.TrimRight(digits, "0"), point + int64(len(digits)-len(fraction)), true
}

// wholeDigits returns how many digits of an unsigned number precede its point.
func wholeDigits(text string) int {
	whole, _, _ := strings.Cut(text, ".")
	return len(whole)
}

func compareNumbers(a, b string) int {
	switch aNegative, bNegative := a[0] == '-', b[0] == '-'; {
	case aNegative && bNegative:
		a, b = b[1:], a[1:]
	case aNegative:
		return -1
	case bNegative:
		return 1
	}
	return cmp.Or(cmp.Compare(wholeDigits(a), wholeDigits(b)), cmp.Compare(a, b))
}

// numberSize counts one byte, one for each pair of digits counted from the point,
// and one for a minus sign.
func numberSize(text string) int {
	negative, digits, point, _ := splitNumber(text)
	if digits == "" {
		return 1
	}
	size := 1 + (len(digits)+int(point&1)+1)/2
	if negative {
		size++
	}
	return size
}

// Add returns the exact sum of two numbers. DynamoDB does not round, so a sum that
// needs more than 38 digits is an error.
func Add(a, b Value) (Value, error) { return calculate((*big.Rat).Add, a, b) }

// Subtract is like [Add], for a - b.
func Subtract(a, b Value) (Value, error) { return calculate((*big.Rat).Sub, a, b) }

func calculate(operation func(z, x, y *big.Rat) *big.Rat, a, b Value) (Value, error) {
	var x, y big.Rat
	x.SetString(a.text)
	y.SetString(b.text)
	places, _ := operation(&x, &x, &y).FloatPrec()
	result := Number(x.FloatString(places))
	return result, result.Check()
}
