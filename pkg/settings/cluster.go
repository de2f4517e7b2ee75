package settings

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ebbtide-k8s/ebbtide/pkg/apis/v1alpha1"
)

// Where the cluster settings are kept, in the controller's namespace.
const (
	ConfigMapName = "ebbtide-settings"
	ConfigMapKey  = "settings.yaml"
)

const (
	maxSchedules = 1000
	// misspelledAs, followed by the key as it was typed, is the value of a setting whose key was misspelled. No setting
	// accepts it, so that one is invalid, also where a PoolState has stored it.
	misspelledAs = "misspelled as "
)

var spotStrategies = []string{
	"lowest-price", "diversified", "capacity-optimized", "capacity-optimized-prioritized", "price-capacity-optimized",
}

// Cluster is the cluster settings. It is immutable. A nil *Cluster stands for no ConfigMap, which means the defaults.
type Cluster struct {
	// defaults are not validated here: an invalid one is a problem only of the pools that would use it.
	defaults layer
	entries  []entry
	// warnings and spotWarnings go to every pool.
	warnings, spotWarnings []Problem
	// spotText is the strategy as typed, and spotStrategy its proper spelling if it is valid.
	spotText, spotStrategy string
}

// ParseCluster reads the data of the ConfigMap. An error means that it is unreadable as a whole. A single invalid
// value is no error: Resolve reports it on the pools that it touches.
func ParseCluster(data map[string]string) (*Cluster, error) {
	text, ok := data[ConfigMapKey]
	if !ok && len(data) > 0 {
		other := slices.Min(slices.Collect(maps.Keys(data)))
		return nil, fmt.Errorf("there is a key %.40q but no %s; put the settings under that key", other, ConfigMapKey)
	}
	c := &Cluster{defaults: layer{}}
	if err := c.read(text); err != nil {
		return nil, fmt.Errorf("reading %s, %w", ConfigMapKey, err)
	}
	return c, nil
}

func (c *Cluster) read(text string) error {
	root, err := parseDocument(text)
	if err != nil || root == nil {
		return err
	}
	top, err := recordOf(root, clusterKeys)
	if err != nil {
		return err
	}
	for _, s := range allSettings {
		if text := textOf(top.values[s.clusterKey], s.listSeparator()); text != "" {
			c.defaults.set(s, text, v1alpha1.SourceCluster, "")
		}
	}
	for _, key := range top.unknown {
		meant, ratio := likeness(key, clusterKeys)
		i := slices.IndexFunc(allSettings, func(s *setting) bool { return s.clusterKey == meant })
		if i >= 0 && ratio >= misspellingLikeness && !c.defaults.has(allSettings[i]) {
			c.defaults.set(allSettings[i], misspelledAs+shorten(key, maxNameBytes), v1alpha1.SourceCluster, "")
			continue
		}
		message := "unknown key, ignored; the nearest real one is " + meant
		if key == "ebbtide" {
			message = "that key belongs in the Helm values only, and all under it is ignored; move its content to the top level"
		}
		c.warnings = append(c.warnings, Problem{Key: shorten(key, maxNameBytes), Message: message})
	}
	c.warnings = capped(c.warnings)
	c.readSpotStrategy(textOf(top.values[spotStrategyKey], ""))
	return c.readSchedules(top.values[schedulesKey])
}

func (c *Cluster) readSpotStrategy(text string) {
	if c.spotText = text; text == "" {
		return
	}
	var err error
	if c.spotStrategy, err = parseWord(text, spotStrategies); err != nil {
		c.spotWarnings = []Problem{{Key: spotStrategyKey, Value: text, Message: err.Error()}}
	}
}

func (c *Cluster) readSchedules(list *yaml.Node) error {
	items := itemsOf(list)
	if len(items) > maxSchedules {
		return fmt.Errorf("%d schedules are more than the limit of %d; let one entry select several pools", len(items), maxSchedules)
	}
	var strays []Problem
	for i, item := range items {
		switch e, enabled := parseEntry(item, i); {
		case !enabled:
		case len(e.pools) == 0 && e.selector == nil:
			strays = append(strays, Problem{Key: entryPath(e.name), Message: "applies to no pool: " + e.texts[scheduleError].Value})
		default:
			c.entries = append(c.entries, e)
		}
	}
	c.warnings = append(c.warnings, capped(strays)...)
	return nil
}

// AWSSpotAllocationStrategy returns the strategy as EC2 spells it, or "" if it is unset or invalid.
func (c *Cluster) AWSSpotAllocationStrategy() string {
	if c == nil {
		return ""
	}
	return c.spotStrategy
}

// WithoutAWS returns the settings for another cloud, where a spot allocation strategy only earns a warning.
func (c *Cluster) WithoutAWS(cloud string) *Cluster {
	if c == nil || c.spotText == "" {
		return c
	}
	other := *c
	other.spotStrategy = ""
	other.spotWarnings = []Problem{{Key: spotStrategyKey, Value: c.spotText, Message: fmt.Sprintf("unsupported on %s; remove it", cloud)}}
	return &other
}

// Timezone returns the cluster's zone as it was typed, or "" if it is unset.
func (c *Cluster) Timezone() string {
	if c == nil {
		return ""
	}
	return c.defaults[timezone].Value
}
