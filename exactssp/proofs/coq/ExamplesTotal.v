(** The definitions of MeaningTotal.v are not vacuous: each is false of some small model. *)

From ExactSSP Require Import MeaningTotal Rules.

(** Two states hand over to each other for ever, at the costs 1 and −1. From the first, J_k is 0, 1, 0, 1, ... *)
Definition seesaw : model := {| size := 2; listed := fun i => nth i [[[to 1 1 1]]; [[to 0 1 (-1)]]] [] |}.
Definition go_on : policy := fun _ => O.
Notation partial_sums := (J seesaw go_on 0).

Lemma partial_sums_alternate k : partial_sums (2 * k) == 0 /\ partial_sums (S (2 * k)) == 1.
Proof.
  assert (Htwo : forall n, partial_sums (S (S n)) == partial_sums n).
  { intros n. change (1 * (1 + (1 * (-1 + partial_sums n) + 0)) + 0 == partial_sums n). ring. }
  induction k as [|k IH]; [easy|]. replace (2 * S k)%nat with (S (S (2 * k))) by lia. now rewrite !Htwo.
Qed.

Lemma partial_sums_range k : 0 <= partial_sums k <= 1.
Proof.
  destruct (Nat.Even_or_Odd k) as [[n ->] | [n ->]]; rewrite ?Nat.add_1_r; pose proof (partial_sums_alternate n); lra.
Qed.

Example never_negative : ~ again_and_again (fun k => partial_sums k < 0).
Proof. intros H. destruct (H O) as (k & _ & Hk). pose proof (partial_sums_range k). lra. Qed.

Example lower_limit_is_not_the_mean : ~ lower_limit_between partial_sums (1 # 2) (1 # 2).
Proof.
  intros [H _]. destruct (H (1 # 4) eq_refl) as [K HK]. specialize (HK (2 * K)%nat ltac:(lia)).
  pose proof (partial_sums_alternate K). cbv beta in HK. lra.
Qed.

Example lower_limit_is_not_negative : ~ lower_limit_between partial_sums (-2) (-1).
Proof. intros [_ H]. destruct (H (1 # 2) eq_refl O) as (k & _ & Hk). pose proof (partial_sums_range k). lra. Qed.

Example totals_are_not_the_means : ~ has_totals seesaw go_on (fun _ => finite) (fun i => nth i [1 # 2] (-1 # 2)).
Proof. intros (_ & _ & H). apply lower_limit_is_not_the_mean, (H O), Nat.lt_0_2. Qed.

Example totals_are_not_that_low : ~ has_total_bounds seesaw go_on (fun _ => finite) (fun _ => -2) (fun _ => -1).
Proof. intros (_ & _ & H). apply lower_limit_is_not_negative, (H O), Nat.lt_0_2. Qed.

Example totals_do_not_rise_for_ever : ~ has_totals seesaw go_on (fun _ => plus_infinity) (fun _ => 0).
Proof.
  intros (_ & _ & H). destruct (H O Nat.lt_0_2 2) as [K HK]. specialize (HK K (le_n K)).
  pose proof (partial_sums_range K). lra.
Qed.

Example totals_do_not_fall_for_ever : ~ has_totals seesaw go_on (fun _ => minus_infinity) (fun _ => 0).
Proof.
  intros (_ & _ & H). destruct (H O Nat.lt_0_2 1) as [K HK]. specialize (HK K (le_n K)).
  pose proof (partial_sums_range K). lra.
Qed.
