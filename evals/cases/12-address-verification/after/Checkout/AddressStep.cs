using Parcel.Verification;

namespace Parcel.Checkout;

public sealed record StepOutcome(bool CanContinue, string? Message);

public sealed class AddressStep(AddressVerifier verifier)
{
    public StepOutcome Evaluate(string address)
    {
        var lookup = verifier.Run(address);
        if (lookup.Status == MatchStatus.Exact)
        {
            return new StepOutcome(true, null);
        }

        if (lookup.Status == MatchStatus.Close)
        {
            return new StepOutcome(false, $"Did you mean {lookup.Result}?");
        }

        return new StepOutcome(false, "We could not find that address.");
    }
}
