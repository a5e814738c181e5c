// Package series words a list for a message that must stay short.
package series

import (
	"fmt"
	"strings"
)

// Few lists at most shown items and counts the rest: "a, b and 3 more".
func Few[T any](items []T, shown int) string {
	var words []string
	for _, item := range items[:min(len(items), shown)] {
		words = append(words, fmt.Sprint(item))
	}
	if len(items) <= shown {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words, ", "), len(items)-shown)
}
