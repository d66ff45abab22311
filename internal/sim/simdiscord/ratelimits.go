package simdiscord

import (
	"fmt"
	"hash/crc32"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// bucket counts uses in a fixed window.
type bucket struct {
	used  int
	reset time.Time
}

func (b *bucket) take(now time.Time, limit int, window time.Duration) bool {
	if !now.Before(b.reset) {
		*b = bucket{reset: now.Add(window)}
	}
	if b.used >= limit {
		return false
	}
	b.used++
	return true
}

func (s *Server) bucket(key string) *bucket {
	if s.buckets[key] == nil {
		s.buckets[key] = &bucket{}
	}
	return s.buckets[key]
}

// routeLimit gives the limits commonly seen; Discord publishes none.
func routeLimit(route string) (int, time.Duration) {
	switch {
	case strings.Contains(route, "/reactions/"):
		return 1, 250 * time.Millisecond
	case strings.HasPrefix(route, "GET "):
		return 5, time.Second
	default:
		return 5, 5 * time.Second
	}
}

func (s *Server) rateLimit(header http.Header, c *call) (reply answer, limited bool) {
	if !s.opts.RateLimits || c.PathValue("interaction") != "" {
		return answer{}, false
	}
	now := s.now()
	if global := s.bucket("global"); c.PathValue("token") == "" && !global.take(now, 50, time.Second) {
		return tooManyRequests(header, "global", global.reset.Sub(now)), true
	}
	_, pattern, _ := strings.Cut(c.Pattern, " ")
	route := c.Method + " " + apiPrefix.ReplaceAllString(pattern, "")
	key := route + c.PathValue("channel") + c.PathValue("guild") + c.PathValue("token")
	limit, window := routeLimit(route)
	b := s.bucket(key)
	ok := b.take(now, limit, window)
	header.Set("X-RateLimit-Limit", strconv.Itoa(limit))
	header.Set("X-RateLimit-Remaining", strconv.Itoa(limit-b.used))
	header.Set("X-RateLimit-Reset", fmt.Sprintf("%.3f", float64(b.reset.UnixMilli())/1000))
	header.Set("X-RateLimit-Reset-After", fmt.Sprintf("%.3f", seconds(b.reset.Sub(now))))
	header.Set("X-RateLimit-Bucket", fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(route))))
	if !ok {
		return tooManyRequests(header, "user", b.reset.Sub(now)), true
	}
	// Names and topics have a limit of their own, which the headers do not show.
	var req channelRequest
	if route == "PATCH /channels/{channel}" && c.decode(&req) == nil && (req.Name != nil || req.Topic != nil) {
		if renames := s.bucket("rename " + key); !renames.take(now, 2, 10*time.Minute) {
			return tooManyRequests(header, "shared", renames.reset.Sub(now)), true
		}
	}
	return answer{}, false
}

// seconds rounds up to a millisecond, so that waiting this long is always enough.
func seconds(d time.Duration) float64 { return math.Ceil(d.Seconds()*1000) / 1000 }

func tooManyRequests(header http.Header, scope string, wait time.Duration) answer {
	header.Set("Retry-After", strconv.Itoa(int(math.Ceil(wait.Seconds()))))
	header.Set("X-RateLimit-Scope", scope)
	if scope == "global" {
		header.Set("X-RateLimit-Global", "true")
	}
	return answer{http.StatusTooManyRequests, marshal(struct {
		Message    string  `json:"message"`
		RetryAfter float64 `json:"retry_after"`
		Global     bool    `json:"global"`
	}{"You are being rate limited.", seconds(wait), scope == "global"})}
}
