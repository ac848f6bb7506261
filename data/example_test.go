package data_test

import (
	"fmt"

	"github.com/scalinglab/scalinglab/data"
)

// The file has a title row, semicolons and decimal commas.
func ExampleReadCSV() {
	table, err := data.ReadCSV("testdata/gains.csv")
	if err != nil {
		panic(err)
	}
	fmt.Println(table.Column("gain"))
	// Output: [0.5 1.25 -2] <nil>
}

// What cannot be detected can be stated.
func ExampleCSVFormat() {
	table, err := data.CSV().Delimiter(';').DecimalComma().Header(2).LastLine(4).Read("testdata/gains.csv")
	if err != nil {
		panic(err)
	}
	fmt.Println(table.Column("gain"))
	// Output: [0.5 1.25] <nil>
}

func ExampleBreastCancer() {
	clients, err := data.BreastCancer().SplitUnlike(4)
	fmt.Println(len(clients), err)
	// Output: 4 <nil>
}
