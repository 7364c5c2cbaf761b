using Spend.Rates;

namespace Spend.Expenses;

public enum ApprovalRoute
{
    Automatic,
    Manager,
}

public sealed class ApprovalRouter(RateTable rates)
{
    private const decimal LimitInEuros = 250m;

    public ApprovalRoute Route(Expense expense)
    {
        var euros = rates.ToEuros(expense.Amount, expense.Currency, expense.SpentOn);
        if (euros > LimitInEuros)
        {
            return ApprovalRoute.Manager;
        }

        return ApprovalRoute.Automatic;
    }
}
