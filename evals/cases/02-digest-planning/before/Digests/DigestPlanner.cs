using Bulletin.Preferences;

namespace Bulletin.Digests;

public sealed record DigestPlan(Guid UserId, int ItemCount);

public sealed class DigestPlanner(PreferenceReader reader)
{
    public async Task<DigestPlan?> PlanAsync(Guid userId, int unread, CancellationToken ct)
    {
        var preferences = await reader.FindAsync(userId, ct);
        if (preferences is null)
        {
            return null;
        }

        if (!preferences.Enabled || unread <= 0)
        {
            return null;
        }

        return new DigestPlan(userId, Math.Min(unread, preferences.MaxItems));
    }
}
