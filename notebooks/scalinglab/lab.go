package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/scalinglab/scalinglab/notebooks/internal/lab"
	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

type labCommand struct {
	Dir          string `type:"existingdir" placeholder:"FOLDER" help:"Show this folder in place of the tutorials."`
	Port         uint16 `default:"8888" help:"The first port to try; 0 for any free one."`
	NoBrowser    bool   `help:"Print the address without opening it."`
	NoCompletion bool   `help:"Do not build gopls, which completes code."`
}

func (c labCommand) Run(ctx context.Context) error {
	site, err := setup.Locate(ctx, os.Stderr)
	if err != nil {
		return err
	}
	jupyter, err := site.Install(ctx)
	if err != nil {
		return err
	}

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	server, err := lab.Start(ctx, jupyter, lab.Options{Dir: cmp.Or(c.Dir, site.Tutorials()), Port: int(c.Port), Browser: !c.NoBrowser})
	if err != nil {
		return err
	}
	fmt.Printf("The lab is at\n\n    %s\n\nPress Ctrl-C to stop it.\n", server.URL)
	if !c.NoCompletion {
		background.Go(func() {
			if err := site.InstallCompletion(ctx); err != nil && ctx.Err() == nil {
				site.Log.Printf("Warning: there will be no completion.\n%v", err)
			}
		})
	}
	return server.Wait()
}
