package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

type doctorCommand struct{}

func (doctorCommand) Run(ctx context.Context) error {
	const row = "%-8s %-11s %s\n"
	var verdict error
	for _, f := range setup.Diagnose(ctx) {
		for line := range strings.SplitSeq(f.Detail, "\n") {
			fmt.Printf(row, f.Status, f.Name, line)
			if f.Status == setup.Missing {
				verdict = errors.New("the lab cannot start until what is missing is fixed")
			}
			f.Status, f.Name = "", ""
		}
	}
	return verdict
}
