package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/scalinglab/scalinglab/notebooks/internal/headless"
	"github.com/scalinglab/scalinglab/notebooks/internal/ipynb"
	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

type runCommand struct {
	Notebooks []string `arg:"" optional:"" name:"notebook" help:"The notebooks to run; all the tutorials by default."`
	Out       string   `default:"scalinglab-pages" help:"The folder for the pages."`
	Save      bool     `help:"Also write the outputs into each notebook."`
}

func (c runCommand) Run(ctx context.Context, site setup.Site) error {
	if len(c.Notebooks) == 0 {
		dir, err := site.Tutorials()
		if err != nil {
			return err
		}
		if c.Notebooks, err = ipynb.Tutorials(dir); err != nil {
			return err
		}
		if len(c.Notebooks) == 0 {
			return fmt.Errorf("there are no tutorials in %s: name a notebook to run", dir)
		}
	}
	pages, err := headless.Plan(c.Notebooks, c.Out)
	if err != nil {
		return err
	}
	jupyter, err := site.Install(ctx)
	if err != nil {
		return err
	}

	failed := 0
	for _, job := range pages.Jobs {
		site.Log.Printf("Running %s ...", filepath.Base(job.Path))
		began := time.Now()
		switch err := pages.Run(ctx, job, jupyter, c.Save); {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			failed++
			site.Log.Printf("%s: %v\n\n", job.Path, err)
		default:
			fmt.Printf("Wrote %s in %.0f s\n", job.Page, time.Since(began).Seconds())
		}
	}
	if pages.Index != "" && failed < len(pages.Jobs) {
		if err := pages.WriteIndex(ctx, jupyter); err != nil {
			return err
		}
		fmt.Println("Wrote", pages.Index)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d notebooks failed", failed, len(pages.Jobs))
	}
	return nil
}
