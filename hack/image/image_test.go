package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"debug/elf"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/gomega"
)

func TestPushedImage(t *testing.T) {
	const version = "1.2.3-test"
	g := NewWithT(t)
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	repository, archives := server.Listener.Addr().String()+"/team", t.TempDir()

	var said bytes.Buffer
	g.Expect(run(t.Context(), []string{
		"-clouds=kwok", "-arches=" + runtime.GOARCH, "-version=" + version, "-registry=" + repository, "-dir=" + archives,
	}, &said)).To(Succeed())

	tag, err := name.NewTag(repository + "/ebbtide-kwok:" + version)
	g.Expect(err).NotTo(HaveOccurred())
	index, err := remote.Get(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: runtime.GOARCH}))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(said.String()).To(ContainSubstring("%s@%s", tag, index.Digest))
	image, err := index.Image()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(validate.Image(image, validate.Fast)).To(Succeed())
	config, err := image.ConfigFile()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(config.Config.Entrypoint).To(HaveLen(1))
	root := unpack(t, image)
	program := filepath.Join(root, config.Config.Entrypoint[0])

	t.Run("is not root", func(t *testing.T) {
		NewWithT(t).Expect(config.Config.User).To(Equal("65532:65532"))
	})
	t.Run("reports its version", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("the program is for Linux")
		}
		cmd := exec.CommandContext(t.Context(), program, "version")
		cmd.Env = []string{}
		NewWithT(t).Expect(cmd.CombinedOutput()).To(ContainSubstring(version))
	})
	t.Run("needs no C library", func(t *testing.T) {
		g := NewWithT(t)
		executable, err := elf.Open(program)
		g.Expect(err).NotTo(HaveOccurred())
		defer executable.Close()
		g.Expect(executable.Progs).NotTo(ContainElement(HaveField("Type", elf.PT_INTERP)))
	})
	t.Run("holds the time zones", func(t *testing.T) {
		g := NewWithT(t)
		content, err := os.ReadFile(program)
		g.Expect(err).NotTo(HaveOccurred())
		// In the embedded archive, a zone's data follows its name.
		g.Expect(bytes.Contains(content, []byte("Europe/BerlinTZif"))).To(BeTrue())
	})
	t.Run("trusts the roots of both clouds", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(subjects(g, filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))).
			To(ContainElements("Amazon Root CA 1", "DigiCert Global Root G2", "Microsoft RSA Root Certificate Authority 2017"))
	})
	t.Run("is also saved", func(t *testing.T) {
		g := NewWithT(t)
		saved, err := tarball.ImageFromPath(filepath.Join(archives, "ebbtide-kwok-"+runtime.GOARCH+".tar"), &tag)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(saved.ConfigFile()).To(Equal(config))
	})
}

// An empty program stands in for the controller, which takes many minutes to compile for another architecture.
func TestEachArchitectureGetsItsOwnProgram(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(root, fstest.MapFS{
		"go.mod":                              {Data: []byte("module tiny\n")},
		"cmd/controller/ebbtide-kwok/main.go": {Data: []byte("package main\n\nfunc main() {}\n")},
	})).To(Succeed())
	o, err := parse([]string{"-clouds=kwok", "-version=1", "-root=" + root, "-dir=" + t.TempDir()})
	g.Expect(err).NotTo(HaveOccurred())
	index, err := build(t.Context(), o, o.targets[0], io.Discard)
	g.Expect(err).NotTo(HaveOccurred())
	manifest, err := index.IndexManifest()
	g.Expect(err).NotTo(HaveOccurred())

	machines := map[string]elf.Machine{}
	for _, descriptor := range manifest.Manifests {
		image, err := index.Image(descriptor.Digest)
		g.Expect(err).NotTo(HaveOccurred())
		executable, err := elf.Open(filepath.Join(unpack(t, image), "ebbtide-kwok"))
		g.Expect(err).NotTo(HaveOccurred())
		machines[descriptor.Platform.String()] = executable.Machine
		g.Expect(executable.Close()).To(Succeed())
	}
	g.Expect(machines).To(Equal(map[string]elf.Machine{"linux/amd64": elf.EM_X86_64, "linux/arm64": elf.EM_AARCH64}))
}

// unpack also checks that the image's user can read everything and change nothing.
func unpack(t *testing.T, image v1.Image) string {
	t.Helper()
	g, root := NewWithT(t), t.TempDir()
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return root
		}
		g.Expect(err).NotTo(HaveOccurred())
		path, mode := filepath.Join(root, header.Name), header.FileInfo().Mode()
		g.Expect(header.Uid).To(BeZero(), header.Name)
		g.Expect(mode.Perm()).To(BeElementOf(fs.FileMode(0o644), fs.FileMode(0o755)), header.Name)
		if mode.IsDir() {
			g.Expect(os.Mkdir(path, mode)).To(Succeed())
			continue
		}
		content, err := io.ReadAll(archive)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(os.WriteFile(path, content, mode)).To(Succeed())
	}
}

func subjects(g Gomega, bundle string) []string {
	content, err := os.ReadFile(bundle)
	g.Expect(err).NotTo(HaveOccurred())
	var names []string
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		g.Expect(err).NotTo(HaveOccurred())
		names = append(names, certificate.Subject.CommonName)
	}
	return names
}

func TestDefaultsBuildEverythingAndPushNothing(t *testing.T) {
	g := NewWithT(t)
	o, err := parse([]string{"-version=1.0.0", "-registry=", "-clouds=", "-arches="})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(o.push).To(BeFalse())
	g.Expect(o.arches).To(Equal([]string{"amd64", "arm64"}))
	var tags []string
	for _, target := range o.targets {
		tags = append(tags, target.tag.String())
	}
	g.Expect(tags).To(Equal([]string{"ebbtide-aws:1.0.0", "ebbtide-azure:1.0.0", "ebbtide-kwok:1.0.0"}))
}

func TestListsAsPeopleTypeThem(t *testing.T) {
	NewWithT(t).Expect(choose("cloud", " kwok, AWS kwok", allClouds)).To(Equal([]string{"aws", "kwok"}))
}

func TestRefusals(t *testing.T) {
	for label, c := range map[string]struct{ args, want string }{
		"no version":              {"", `version "" cannot be a tag`},
		"build metadata":          {"-version=1.0.0+abc", `version "1.0.0+abc" cannot be a tag`},
		"unknown cloud":           {"-version=1 -clouds=gcp", `unknown cloud "gcp": choose from aws, azure, kwok`},
		"unknown architecture":    {"-version=1 -arches=x86_64", `unknown architecture "x86_64": choose from amd64, arm64`},
		"registry without a host": {"-version=1 -registry=team", `registry "team" is not a host`},
		"registry as a URL":       {"-version=1 -registry=https://registry.example.com", "is not a host"},
		"upper-case path":         {"-version=1 -registry=registry.example.com/Team", "lower-case path"},
		"stray argument":          {"-version=1 aws", `unexpected argument "aws"`},
	} {
		t.Run(label, func(t *testing.T) {
			_, err := parse(strings.Fields(c.args))
			NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c.want)))
		})
	}
}
