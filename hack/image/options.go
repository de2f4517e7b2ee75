package main

import (
	"flag"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

var (
	allClouds = []string{"aws", "azure", "kwok"}
	allArches = []string{"amd64", "arm64"}
	validTag  = regexp.MustCompile(`^\w[\w.-]{0,127}$`)
)

type options struct {
	root, dir, version string
	targets            []target
	arches             []string
	push               bool
}

// target is the controller of one cloud.
type target struct {
	program string
	tag     name.Tag
}

// parse refuses all that it can before the first compile, which takes minutes.
func parse(args []string) (options, error) {
	var o options
	flags := flag.NewFlagSet("image", flag.ExitOnError)
	flags.StringVar(&o.root, "root", "../..", "the top `folder` of the checkout")
	flags.StringVar(&o.dir, "dir", "../../bin/images", "`folder` for the archives")
	flags.StringVar(&o.version, "version", "", "the images' tag, and the version that their programs report")
	registry := flags.String("registry", "", "push below this `host/path`")
	cloudList := flags.String("clouds", "", "`list` of "+strings.Join(allClouds, ", ")+" (default all)")
	archList := flags.String("arches", "", "`list` of "+strings.Join(allArches, ", ")+" (default all)")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q: -help lists the flags", flags.Arg(0))
	}
	if !validTag.MatchString(o.version) {
		return o, fmt.Errorf(`version %q cannot be a tag: give up to 128 letters, digits, "_", "." and "-", such as 0.1.0`, o.version)
	}
	clouds, err := choose("cloud", *cloudList, allClouds)
	if err != nil {
		return o, err
	}
	if o.arches, err = choose("architecture", *archList, allArches); err != nil {
		return o, err
	}
	o.push = *registry != ""
	for _, cloud := range clouds {
		t := target{program: "ebbtide-" + cloud}
		reference := path.Join(*registry, t.program) + ":" + o.version
		if o.push {
			// Strict validation wants a host, so that a slip cannot publish to Docker Hub.
			t.tag, err = name.NewTag(reference, name.StrictValidation)
		} else {
			t.tag, err = name.NewTag(reference)
		}
		if err != nil || strings.Contains(*registry, "://") {
			return o, fmt.Errorf("registry %q is not a host and a lower-case path: give one like registry.example.com/team", *registry)
		}
		o.targets = append(o.targets, t)
	}
	return o, nil
}

// choose reads a list that is separated by commas or spaces. An empty one means all.
func choose(what, list string, all []string) ([]string, error) {
	chosen := strings.Fields(strings.ReplaceAll(strings.ToLower(list), ",", " "))
	if len(chosen) == 0 {
		return all, nil
	}
	for _, item := range chosen {
		if !slices.Contains(all, item) {
			return nil, fmt.Errorf("unknown %s %q: choose from %s", what, item, strings.Join(all, ", "))
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen), nil
}
