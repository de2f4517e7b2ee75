package calendar

import (
	"archive/zip"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(string(out))
}

func TestZoneSpellings(t *testing.T) {
	for typed, want := range map[string]string{
		"europe/berlin":      "Europe/Berlin",
		" EUROPE/BERLIN\n":   "Europe/Berlin",
		"America/New York":   "America/New_York",
		"us/eastern":         "US/Eastern",
		"antarctica/mcmurdo": "Antarctica/McMurdo",
		"etc/gmt+5":          "Etc/GMT+5",
		"utc":                "UTC",
		"Etc/UTC":            "UTC",
		"GMT":                "UTC",
	} {
		t.Run(typed, func(t *testing.T) { NewWithT(t).Expect(must(ParseZone(typed)).String()).To(Equal(want)) })
	}
}

func TestZoneRefusals(t *testing.T) {
	for typed, want := range map[string]string{
		"Local":               "depends on the machine",
		"localtime":           "depends on the machine",
		"EST":                 "America/New_York",
		"cet":                 "Europe/Berlin",
		"IST":                 "Asia/Kolkata, Asia/Jerusalem or Europe/Dublin",
		"UTC+2":               "daylight saving",
		"GMT -5":              "daylight saving",
		"+05:30":              "daylight saving",
		"":                    "unknown time zone",
		"Europe":              "unknown time zone",
		"Europe/Berlim":       "unknown time zone",
		"../zoneinfo/UTC":     "unknown time zone",
		"right/Europe/Berlin": "unknown time zone",
	} {
		t.Run(typed, func(t *testing.T) {
			NewWithT(t).Expect(ParseZone(typed)).Error().To(MatchError(ContainSubstring(want)))
		})
	}
}

// A Go release that brings a zone with an irregular name fails here, and irregularWords needs the new word.
func TestEveryZoneIsFoundInLowerCase(t *testing.T) {
	g := NewWithT(t)
	database := must(zip.OpenReader(filepath.Join(goTool(t, "env", "GOROOT"), "lib", "time", "zoneinfo.zip")))
	defer database.Close()
	g.Expect(len(database.File)).To(BeNumerically(">", 500))
	for _, file := range database.File {
		typed := strings.ToLower(file.Name)
		if abbreviations[typed] != "" || typed == "factory" {
			continue
		}
		zone, err := ParseZone(typed)
		g.Expect(err).NotTo(HaveOccurred(), file.Name)
		g.Expect(zone.String()).To(BeElementOf(file.Name, "UTC"))
	}
}

// A test cannot hide the machine's zone files, so it checks for what Go falls back on when there are none.
func TestZonesNeedNoFiles(t *testing.T) {
	NewWithT(t).Expect(strings.Fields(goTool(t, "list", "-f", `{{join .Imports " "}}`, "."))).To(ContainElement("time/tzdata"))
}

func FuzzParseZone(f *testing.F) {
	for _, seed := range []string{"Europe/Berlin", "america/port-au-prince", "utc+1", "Etc/GMT-14"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if zone, err := ParseZone(text); err == nil && !SameZone(zone, must(ParseZone(zone.String()))) {
			t.Fatalf("%q gives %s, which reads back as another zone", text, zone)
		}
	})
}
