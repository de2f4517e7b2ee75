// Command image builds the controller's container images, with no container engine and no base image.
//
// It is a module of its own, so that a registry client is none of the controller's dependencies.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	o, err := parse(args)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		return err
	}
	// All are built before any is pushed, so that a compile error cannot leave half a release.
	indexes := make([]v1.ImageIndex, len(o.targets))
	for i, t := range o.targets {
		if indexes[i], err = build(ctx, o, t, out); err != nil {
			return err
		}
	}
	if !o.push {
		return nil
	}
	for i, t := range o.targets {
		if err := push(ctx, t.tag, indexes[i], out); err != nil {
			return fmt.Errorf("pushing %s, %w", t.tag, err)
		}
	}
	return nil
}

// build saves an archive for each architecture, and returns the index of them all.
func build(ctx context.Context, o options, t target, out io.Writer) (v1.ImageIndex, error) {
	var images []mutate.IndexAddendum
	for _, arch := range o.arches {
		fmt.Fprintf(out, "Building %s for %s\n", t.program, arch)
		platform := v1.Platform{OS: "linux", Architecture: arch}
		program, err := compile(ctx, o.root, t.program, o.version, platform)
		if err != nil {
			return nil, err
		}
		image, err := assemble(t.program, program, o.version, platform)
		if err != nil {
			return nil, fmt.Errorf("assembling the image of %s, %w", t.program, err)
		}
		archive := filepath.Join(o.dir, t.program+"-"+arch+".tar")
		if err := tarball.WriteToFile(archive, t.tag, image); err != nil {
			return nil, fmt.Errorf("saving %s, %w", archive, err)
		}
		fmt.Fprintln(out, "Saved", archive)
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return mutate.AppendManifests(empty.Index, images...), nil
}

func push(ctx context.Context, tag name.Tag, index v1.ImageIndex, out io.Writer) error {
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Pushed %s@%s\n", tag, digest)
	return nil
}
