namespace Planner.Tenancy;

public interface ITenantContext
{
    /// <summary>
    /// The tenant of the signed-in user. Throws when the request has none.
    /// </summary>
    Guid Id { get; }

    string DisplayName { get; }
}
