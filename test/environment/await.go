package environment

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const pollInterval = 100 * time.Millisecond

// await polls until ready succeeds, and gives up at once if a process that it depends on exits.
func await(ctx context.Context, what string, dependencies []*Process, ready func(context.Context) error) error {
	for {
		err := ready(ctx)
		for _, p := range dependencies {
			if p.Exited() {
				return fmt.Errorf("%s ended with %s; %s", p.name, p.cmd.ProcessState, p.LogTail())
			}
		}
		if err == nil {
			return nil
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			err = fmt.Errorf("waiting for %s, %w, last seen: %w", what, ctx.Err(), err)
			for _, p := range dependencies {
				if p.name == what {
					return fmt.Errorf("%w; %s", err, p.LogTail())
				}
			}
			return err
		}
	}
}

func httpOK(httpClient *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := fetch(ctx, httpClient, url)
		return err
	}
}

// fetch returns the body of an answer that is OK.
func fetch(ctx context.Context, httpClient *http.Client, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return nil, err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answers %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
