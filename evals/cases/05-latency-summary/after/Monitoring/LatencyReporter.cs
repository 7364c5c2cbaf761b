using Uptime.Numerics;

namespace Uptime.Monitoring;

public sealed record Probe(DateTimeOffset At, TimeSpan Elapsed);

public sealed record LatencySummary(double MeanMs, double P95Ms, double LatestMs);

public static class LatencyReporter
{
    public static LatencySummary? Summarize(IEnumerable<Probe> probes)
    {
        var samples = probes.OrderBy(p => p.At).Select(p => p.Elapsed.TotalMilliseconds).ToArray();
        if (samples.Length == 0)
        {
            return null;
        }

        var mean = Statistics.Mean(samples);
        var p95 = Statistics.Percentile(samples, 95);
        return new LatencySummary(mean, p95, samples[^1]);
    }
}
