using Courier.Data;

namespace Courier.Tracking;

public sealed record TrackingStep(DateTimeOffset At, string Description);

public sealed class TrackingService(ScanRepository scans)
{
    public List<TrackingStep> GetSteps(Guid parcelId) =>
        scans.All()
            .Where(s => s.ParcelId == parcelId)
            .OrderByDescending(s => s.At)
            .Take(50)
            .Select(s => new TrackingStep(s.At, s.Description))
            .ToList();
}
