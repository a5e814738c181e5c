package series

import "fmt"

func ExampleFew() {
	fmt.Println(Few([]string{"a", "b"}, 2))
	fmt.Println(Few([]int{1, 2, 3, 4}, 2))
	// Output:
	// a, b
	// 1, 2 and 2 more
}
