using Mealbox.Infrastructure;

namespace Mealbox.Application;

public sealed class PauseHandler(MealboxDbContext db, TimeProvider clock)
{
    public async Task<bool> HandleAsync(Guid subscriptionId, CancellationToken ct)
    {
        var subscription = await db.Subscriptions.FindAsync([subscriptionId], ct);
        if (subscription is null)
        {
            return false;
        }

        var pause = subscription.TryPause(clock.GetUtcNow());
        if (pause is null)
        {
            return false;
        }

        db.Pauses.Add(pause);
        await db.SaveChangesAsync(ct);
        return true;
    }
}
